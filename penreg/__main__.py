"""``python -m penreg`` prints the summary of a first lasso."""

from penreg import datasets
from penreg.models.penalized import lasso

if __name__ == "__main__":
    print(lasso("wage ~ age*educ*sex", datasets.load("CPS85")).summary())
