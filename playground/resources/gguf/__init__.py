"""Finding GGUF files: by path, on the hub, and among what Ollama and LM Studio have downloaded."""
