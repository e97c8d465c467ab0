"""How related two sentences are, by a Tree-LSTM over their dependency trees."""
