"""Pictures of trees, as SVG and as text."""
