"""Language models: providers, the embedded model, and the formats that tool calls travel in."""
