"""Sizes past which input is refused. Each lies far above real use."""

MAX_FILE_BYTES = 2_000_000
MAX_LINES = 50_000
MAX_STEPS = 1_000
MAX_TITLE_CHARS = 1_000
MAX_MARKDOWN_NESTING = 20
MAX_MARKDOWN_BLOCKS = 50_000
# Indentation that is copied onto other lines.
MAX_MARGIN = 80
# Fences closed in mid-line. Mending one rereads the rest of the file.
MAX_SPLIT_FENCES = 30
MAX_QUIZ_BLOCKS = 500
MAX_PROBLEMS = 100

MAX_YAML_CHARS = 256_000
MAX_YAML_DEPTH = 20
# Characters of data once every alias is replaced by what it stands for.
MAX_YAML_EXPANSION = 1_000_000

MAX_CONDITION_CHARS = 1_000
MAX_CONDITION_DEPTH = 20

MAX_PATTERN_CHARS = 2_000
MAX_PATTERN_DEPTH = 30
# Elements of a pattern once its counted repeats are written out, as the compiler does.
MAX_PATTERN_EXPANSION = 10_000
