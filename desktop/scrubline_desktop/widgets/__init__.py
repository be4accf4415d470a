"""The parts of the window. They draw the view state and pass on what the user does."""
