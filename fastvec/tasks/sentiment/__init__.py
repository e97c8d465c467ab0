"""The sentiment of every phrase of a sentence, by recursive networks."""
