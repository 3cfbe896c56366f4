"""ChatSettings: the one record that admins change while the product runs."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from core.models.embedding import LOCAL_MODEL, EmbeddingModel

SETTINGS_ID = "00000000-0000-0000-0000-00000000c8a7"

Name = Annotated[str, Meta(max_length=100)]
Count = Annotated[int, Meta(ge=0, le=10**15)]


class ChatSettings(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    enabled: bool = False
    deployment_id: Name | None = None
    model_name: Name | None = None
    temperature: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    max_requests_per_user: Count = 100
    daily_token_budget: Count | None = None
    banner_text: Annotated[str, Meta(max_length=500)] | None = None
    embedding_model: Annotated[str, Meta(min_length=1, max_length=100)] = LOCAL_MODEL
    embedding_deployment_id: Name | None = None
    embedding_top_k: Annotated[int, Meta(ge=1, le=10)] = 5
    embedding_min_score: Annotated[float, Meta(ge=-1, le=1)] | None = None
    rag_enabled: bool = False
    code_check_enabled: bool = False
    validate_answer_enabled: bool = False
    branching_enabled: bool = False
    kg_path_between_enabled: bool = False

    @property
    def embedding(self) -> EmbeddingModel:
        return EmbeddingModel(self.embedding_model, self.embedding_deployment_id or None)

    def to_json(self) -> dict[str, Any]:
        return {"ID": SETTINGS_ID, **msgspec.to_builtins(self)}
