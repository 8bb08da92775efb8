"""What one visitor may ask of the server. `docs/hosting.md` lists these for hosts."""

from playground.runtime.cache import MB

PROMPT_CHARACTERS = 50_000
TEXT_CHARACTERS = 1_000_000
"""Of a text that is compared, scored or trained on. A long novel has a third of this."""
NAME_CHARACTERS = 300
CHAT_MESSAGES = 100
"""Together they may be as long as a prompt."""
RUN_TOKENS = 2_048
BARS = 50
TOKENIZERS = 6
"""Compared at once."""
FILES_AT_ONCE = 32
"""Of one corpus, or of one tokenizer."""
DOWNLOAD_TOKENS = 1_000_000
"""In one CSV or JSON file. Excel opens few more rows than this."""
API_CANDIDATES = 1_000
LESSON_CHARACTERS = 100_000
LESSON_STEPS = 100
LINK_CHARACTERS = 1_000_000
"""Browsers open addresses of about twice this."""
TYPED_CHARACTERS = 50_000
"""Of a typed distribution."""
DRAWS = 100_000
SAMPLES = 8
"""For each of three settings."""
BEAMS = 8
CONTINUATION_TOKENS = 128
SMALL_TEXT_CHARACTERS = 1_000
"""Of a text that is merged step by step, and of an n-gram's context."""
MERGES = 200
TRAINED_VOCABULARY = 50_000
NEURAL_WIDTH = 512
LIGHT_TRAINING_CHARACTERS = 50_000
"""Counting or training a tokenizer on more than this is heavy work, as neural training always is."""
STEPS_AT_ONCE = 2
"""Of long work, in each of the two queues. Tokenizing a Japanese novel takes the library 170 MB."""
FILE_BYTES = 32 * MB
"""A large tokenizer.json has nearly 30 MB."""
REQUEST_BYTES = 8 * MB
VALUES = 300_000
"""In one request, link or lesson. A game of 100 full rounds has a third of this."""
API_VALUES = 10_000
"""In one call of the HTTP API. Gradio walks them one by one, as all else waits."""
NESTING = 16
NUMBER_CHARACTERS = 300
"""As it is written in JSON or TOML. A longer one may be too large for a float."""
PARTS_SHOWN = 5_000
"""Of one tab. A long strip has some hundreds."""
ARRIVING_BYTES = 512 * MB
"""Of all requests that are still arriving, beyond the first megabyte of each."""
SENDING_SECONDS = 180
SILENT_SECONDS = 20
"""A request of which nothing arrives for so long is given up."""
REQUESTS_PER_VISITOR = 12
REQUESTS_IN_ALL = 400
STORED_ITEMS_PER_VISITOR = 64
STORED_BYTES_PER_VISITOR = 1024 * MB
"""XLM-R's tokenizer.json, loaded, takes three quarters of this."""
STORED_BYTES_IN_ALL = 2048 * MB
STORED_SECONDS = 2 * 60 * 60
"""How long an unused upload, trained model, tokenizer or result is kept."""
IDLE_SECONDS = 10 * 60
"""Once a model has been idle for so long, its caches are emptied."""
TOKENIZER_BYTES = 1536 * MB
"""For the host's loaded tokenizers."""
CACHED_BYTES = 192 * MB
"""For results that can be computed again, such as a long text's tokens."""
SCORED_TOKENS = 1_000_000
"""Of one text. Spelled in bytes, a long Japanese novel has two thirds of this."""
CLASSES = 40
CLASSES_PER_VISITOR = 3
CLASS_STUDENTS = 300
CLASS_SCENE_BYTES = 4 * MB
"""Of all that a teacher's page shows at one time."""
CLASS_IDLE_SECONDS = 30 * 60
"""How long a class outlives its teacher's page."""
WAITING_STUDENTS = 900
"""Of all classes together. Each holds a socket, and a Linux process may have 1,024 unless that is raised."""
WATCH_SECONDS = 25
"""A page that waits for news is answered by then, before a proxy would give up on it."""
GUESS_CHARACTERS = 30
HIDDEN_GUESSES = 1_000
GAME_ROUNDS = 100
CLASS_GAMES = 50
TASK_BYTES_IN_ALL = 1024 * MB
"""For long scores, comparisons, continuations and trainings. Forty small corpora take four fifths of this."""
TASK_BYTES_PER_VISITOR = 64 * MB
"""Of unfinished ones. Beyond it their oldest gives way."""
