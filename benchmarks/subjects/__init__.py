"""What the benchmarks serve. The peers' modules run in their own environments, without Deputize."""

import os

# Deputize turns a2a-sdk's tracing off, so the others are spared it too. The rest keeps the peers
# from reporting on their use, or warning of their own features.
os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"
os.environ["AGENT_FRAMEWORK_USER_AGENT_DISABLED"] = "true"
os.environ["AGENT_FRAMEWORK_FEATURE_MASK_DISABLED"] = "true"
os.environ["ADK_SUPPRESS_EXPERIMENTAL_FEATURE_WARNINGS"] = "true"
