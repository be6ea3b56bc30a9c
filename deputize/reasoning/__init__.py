"""The one tool loop, and the strategies over it."""
