"""Urgency and stopping, caches, queues and the engine's thread: the only place with threads and locks."""
