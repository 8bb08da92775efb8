"""A corpus as a stream of documents, from text, JSONL, JSON, CSV and TSV."""
