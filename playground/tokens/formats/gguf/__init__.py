"""A GGUF file's tokenizer, run by llama.cpp in a worker process."""
