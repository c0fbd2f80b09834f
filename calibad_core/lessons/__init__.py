"""Seven lessons, free of Streamlit. Each module holds one lesson's words and controls.

The computations and panels are in ``figures``, and can be drawn in a notebook::

    view = capping.LESSON.exhibits[1].view(bandwidth=2)
    plotly.io.show(view.panels[0].figure)
"""
