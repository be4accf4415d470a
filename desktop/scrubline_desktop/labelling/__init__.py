"""The annotators' workbench: the Label page, and labelling from the Review page."""
