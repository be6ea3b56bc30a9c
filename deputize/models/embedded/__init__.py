"""The embedded model: fetched once, converted once, and served by one process per home."""
