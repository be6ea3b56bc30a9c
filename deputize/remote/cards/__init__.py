"""Agent Cards as people really publish them: finding, reading and trusting one."""
