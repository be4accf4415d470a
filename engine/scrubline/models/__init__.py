"""Model packs and the networks in them: the only code that loads weights."""

import os

# Read once, when each library is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["USE_HUB_KERNELS"] = "0"  # Or transformers downloads and runs compiled code when it loads a model.
