"""The families under their former import path, until every caller has moved."""

from regionlab.model.families.bernoulli import Bernoulli as Bernoulli
from regionlab.model.families.categorical import Categorical as Categorical
from regionlab.model.families.divergences import Divergences as Divergences
from regionlab.model.families.exponential import Exponential as Exponential
from regionlab.model.families.gaussian import Gaussian as Gaussian
from regionlab.model.families.joint_categorical import JointCategorical as JointCategorical
from regionlab.model.families.joint_gaussian import JointGaussian as JointGaussian
from regionlab.model.families.poisson import Poisson as Poisson
from regionlab.model.law import Law as Law
