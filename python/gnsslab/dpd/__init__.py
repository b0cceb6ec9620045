"""Digital predistortion: the model, its training, and amplifiers to try it on."""
