"""The temporal networks of "Watch and Learn", section 2.2.1. Importing any of their modules imports torch."""
