from .passes import PassesOf as PassesOf
from .quantiles import Quantile as Quantile
from .quantiles import QuantileChange as QuantileChange
from .quantiles import TypicalChange as TypicalChange
from .quantiles import relative_change as relative_change
