"""The Gradio app and its routes."""
