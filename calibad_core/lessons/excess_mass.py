"""Lesson 7: judging without labels."""

from calibad_core.lessons.figures import level_curves, nested_sets
from calibad_core.lessons.parts import Check, Exhibit, Experiment, Formula, Lesson
from calibad_core.plots import Slider

CURVES = Exhibit(
    "With no labels, how can one detector be better than another?",
    """Cut a score at any level, and it draws a region that it calls ordinary. A good region holds
    **much of the data in little space**, and you can measure both without a single label. There
    are two ways to keep the accounts. Hover over either curve to see the region behind it.""",
    level_curves.two_curves,
    [
        Slider("mass", "Mass (a)", *level_curves.MASSES, 0.8, percent=True, help="Rows inside"),
        Slider("price", "Price (t)", *level_curves.PRICES, 0.2, help="Of a unit of area"),
    ],
    Formula(
        "Two curves for a score",
        [
            r"\mathrm{MV}(a) = \min_{P(\Omega)\,\ge\, a} |\Omega|",
            r"\mathrm{EM}(t) = \max_\Omega\ P(\Omega) - t\,|\Omega|",
        ],
        {
            r"\Omega": "a region where the score passes some level",
            r"P(\Omega)": "its mass: the share of rows in it",
            r"|\Omega|": "its volume, here an area",
        },
    ),
    [
        Experiment(
            "Judge a naive score",
            {"choice": level_curves.DISTANCE, "mass": 0.9, "price": 0.1},
            "To hold {mass:.0%} of the rows, a disc needs an area of {area:.1f}. The fitted "
            "density needs {fitted_area:.1f}, and the best possible is {best_area:.1f}.",
        )
    ],
    choices=level_curves.SCORES,
    hover=level_curves.hovered_set,
    columns=3,
    height=260,
    after="""**Mass-volume** fixes the mass and asks for the least area. **Excess mass** charges a
    price for area, and asks for the most profit; each region is a straight line, and the curve is
    their upper edge. On both, nothing beats the true density. Always measure on held-out rows, or
    a score can win by memorising.""",
)

GROWTH = Exhibit(
    "The judge can also build a detector",
    """Chop space into cells. At a price t, a cell is worth keeping if the mass in it pays for its
    area. Start with a price that only the fullest cell can meet, and lower it step by step. The
    sets are **nested**, so the step at which a point is let in ranks it: the later, the odder.""",
    nested_sets.growing_sets,
    [
        Slider(
            "step",
            "Step (k)",
            1,
            len(nested_sets.ranker_with(1.0).levels_),
            60,
            step=1,
            help="Each step lowers the price",
        )
    ],
    Formula(
        "Nested sets (Goix et al.)",
        [
            r"\Omega_k = \big\{\text{cells with } \tfrac{n_j}{n\,l^2} \ge t_k\big\}",
            r"t_{k+1} = t_k \big/ \big(1 + 1/\sqrt n\big)",
        ],
        {
            r"n_j,\ n": "the rows in cell j, and in all",
            "l": "the side of a cell",
            "t_k": "the price at step k",
        },
    ),
    after="""The first sets need few cells for much of the data. The last ones add a cell for
    every stray row, which is why the tail is the hard part.""",
)

CELLS = Exhibit(
    "How big should the cells be?",
    """Large cells blur the density, and no amount of data repairs that: it is **bias**. Small cells
    are faithful, but in the tail most of them are empty by chance, and fresh rows land outside
    every set. The held-out curve shows both faults, and so can choose the size.""",
    nested_sets.cell_sizes,
    [Slider("side", "Cell side (l)", 0.125, 4, 1, log=True, help="In the data’s units")],
    Formula(
        "What the cells cost",
        [
            r"\text{gap} = \max_t\ \mathrm{EM}^*(t) - \mathrm{EM}(t)",
            r"\text{gap} \lesssim \underbrace{\|p - p_l\|_1}_{\text{bias}} + \text{noise}",
        ],
        {
            r"\mathrm{EM}^*": "the best curve: that of the density p",
            "p_l": "p averaged over each cell",
            r"\text{noise}": "shrinks as rows are added",
        },
    ),
    [
        Experiment(
            "Shrink the cells",
            {"side": 0.125},
            "The bias falls to {bias:.2f}, yet the gap grows from {unit_gap:.2f} with unit cells "
            "to {gap:.2f}. The sets have memorised the rows.",
        )
    ],
    after="""The best size sits in the dip, and moves left as rows are added. Finding it needs no
    truth: just pick the size whose held-out curve is highest over the prices you care about.""",
)

BRIDGE = Exhibit(
    "Where the two papers meet",
    """Slice a density at some height. The part above the cut is the best excess mass at that price.
    The part below is the q of lesson 4. The whole has area 1, so **choosing q is reading a cap off
    the excess-mass curve**.""",
    level_curves.two_papers,
    [Slider("q", "Area (q)", 0.05, 0.95, 0.6, percent=True, step=0.01, help="Under the cut")],
    Formula(
        "One identity",
        [
            r"\mathrm{EM}^*(\alpha) = \int [\,p - \alpha\,]_+",
            r"= 1 - \int p \wedge \alpha \;=\; 1 - q",
        ],
        {
            r"p,\ \alpha": "the density, and the cut",
            "[z]_+": "z if it is positive, else 0",
            r"\wedge": "the smaller of the two",
        },
    ),
    [
        Experiment(
            "Lower the cut",
            {"q": 0.25},
            "q = {q:.0%} learns the cap {alpha:.3f}. At that price, a search over all sets finds "
            "a best excess mass of {excess:.0%}: exactly the rest.",
        )
    ],
    after="""One paper starts from a loss and the other from a way to judge. Both arrive at the
    same object: the nested level sets of the density, with the low ones mattering most.""",
)

LESSON = Lesson(
    [CURVES, GROWTH, CELLS, BRIDGE],
    Check(
        "You replace a positive score by its logarithm. What happens to its excess-mass curve?",
        {
            "It drops": "The scores change, but the curve never looks at their values. It looks "
            "only at the regions that they draw.",
            "Nothing": "An increasing function keeps every level set, so every mass and volume "
            "stays. These curves judge a ranking; calibration, in lesson 6, is a separate virtue.",
            "It shifts along the price axis": "The price is charged on volume, not on the score. "
            "Changing the units of the data would shift the curve; changing the score’s does not.",
        },
        right=1,
    ),
)
