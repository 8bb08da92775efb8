"""The page. Nothing outside this package imports Gradio or Plotly, or holds text meant for visitors."""
