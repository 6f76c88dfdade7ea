import re
from textwrap import indent

from matplotlib.sphinxext.plot_directive import PlotDirective

import penreg

project = "penreg"
release = penreg.__version__
extensions = [
    "matplotlib.sphinxext.plot_directive",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
]
exclude_patterns = ["_build"]
html_theme = "furo"
html_show_copyright = False

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

autodoc_member_order = "bysource"
autodoc_typehints = "none"
# What results offer to the package's other files, and not to users.
INTERNAL = """blended by_criterion choices chosen covariance_root deviations df_of heads is_exact
held_out_errors mean_errors named_choice noise_variance panels parameters_of path_criteria position
point_criteria remarks report scores_by summary_table training_errors weighted_residuals
with_lapack_signs"""
autodoc_default_options = {"exclude-members": ", ".join(INTERNAL.split())}
napoleon_use_ivar = True

plot_formats = [("png", 100)]
plot_html_show_formats = False
plot_html_show_source_link = False
plot_include_source = True
plot_rcparams = {"savefig.bbox": "tight"}
plot_apply_rcparams = True


class Plot(PlotDirective):
    def run(self):
        # Each eval-rst block is a new document, so every figure would be its page's first.
        document = self.state.document
        document["_plot_counter"] = document.settings.env.new_serialno("plot")
        return super().run()


def plots_as_rst(app, name, source):
    """MyST can run matplotlib's directive only from inside reStructuredText."""

    def wrapped(block):
        return f"```{{eval-rst}}\n.. plot::\n\n{indent(block[1], '   ')}```"

    source[0] = re.sub(r"```\{plot\}\n(.*?)```", wrapped, source[0], flags=re.DOTALL)


def setup(app):
    app.add_directive("plot", Plot, override=True)
    app.connect("source-read", plots_as_rst)
