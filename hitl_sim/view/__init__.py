"""Pictures of a rig: plots, markers, and files for RViz and PlotJuggler."""
