"""Results as Plotly figure dicts. Nothing here fits a model."""

from calibad_core.plots.density import density_view
from calibad_core.plots.figure import Axis, Figure, figure
from calibad_core.plots.panel import Panel, Slider
from calibad_core.plots.scene import Scene
from calibad_core.plots.views import four_views, p_value_view, sublevel_view
from calibad_core.plots.weight import weight_view

__all__ = [
    "Axis",
    "Figure",
    "Panel",
    "Scene",
    "Slider",
    "density_view",
    "figure",
    "four_views",
    "p_value_view",
    "sublevel_view",
    "weight_view",
]
