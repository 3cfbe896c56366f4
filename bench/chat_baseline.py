"""The baseline of `bench.chat`: LlamaIndex's context chat engine behind FastAPI.

    python chat_baseline.py STATE PORT

It runs in the peers' environment, on the DuckDB store in STATE, with Stepwise's embedding model. It is
asynchronous throughout and shares its retriever and client between requests. It has no sign-in, limits,
metering or citation check, so it does less for each chat than Stepwise does.
"""

import asyncio
import json
import os
import sys

import numpy as np
import onnxruntime
import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse
from huggingface_hub import hf_hub_download
from llama_index.core import VectorStoreIndex
from llama_index.core.chat_engine import ContextChatEngine
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai_like import OpenAILike
from llama_index.vector_stores.duckdb import DuckDBVectorStore
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
PROMPT = "Answer from the tutorials below, and cite each by its slug."


class QueryEmbedding(BaseEmbedding):
    def __init__(self):
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = hf_hub_download(MODEL, "onnx/model_quantized.onnx")
        self._session = onnxruntime.InferenceSession(weights, options)
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self._tokenizer.no_padding()

    def _get_query_embedding(self, query):
        ids = np.array([self._tokenizer.encode(query).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).tolist()

    async def _aget_query_embedding(self, query):
        return await asyncio.to_thread(self._get_query_embedding, query)

    def _get_text_embedding(self, text):
        return self._get_query_embedding(text)


def frame(**event):
    return f"data: {json.dumps(event)}\n\n"


def create_app(state):
    store = DuckDBVectorStore("peer.duckdb", persist_dir=state)
    retriever = VectorStoreIndex.from_vector_store(store, QueryEmbedding()).as_retriever(similarity_top_k=5)
    llm = OpenAILike(
        model="scripted",
        api_base=os.environ["OPENAI_BASE_URL"],
        api_key=os.environ["OPENAI_API_KEY"],
        is_chat_model=True,
        context_window=128_000,
    )
    app = FastAPI()

    @app.get("/api/ChatConfig")
    async def chat_config():
        return {"enabled": True}

    @app.post("/chat/stream")
    async def chat(request: Request):
        *earlier, question = (await request.json())["messages"]
        # Quicker than the default memory, which opens a SQLite database for each engine.
        memory = ChatMemoryBuffer.from_defaults([ChatMessage(**message) for message in earlier], llm)
        engine = ContextChatEngine.from_defaults(retriever, llm=llm, memory=memory, system_prompt=PROMPT)

        async def frames():
            reply = await engine.astream_chat(question["content"])
            items = [{**node.metadata, "excerpt": node.text[:600]} for node in reply.source_nodes]
            yield frame(type="step-citations", items=items)
            async for token in reply.async_response_gen():
                if token:
                    yield frame(type="delta", content=token)
            yield frame(type="done")

        return StreamingResponse(frames(), media_type="text/event-stream")

    return app


if __name__ == "__main__":
    uvicorn.run(create_app(sys.argv[1]), port=int(sys.argv[2]), log_level="warning", timeout_keep_alive=75)
