"""From ids to logits, behind one small protocol: see `predictor.Predictor`."""
