"""What a trained model has learnt, and why it gives an answer."""
