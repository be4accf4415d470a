"""What lies around the pages: navigation, the arrangement of panels, and the appearance."""
