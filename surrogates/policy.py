"""The choices in the models that are not learnt from data, each with its reason. Oxides have their own.

"On folds" means chosen by grouped cross-validation of the bundled literature.
"""

# --- What a report is worth
# An alloy published as a ribbon may never have been cast, and one published as a crystalline casting may
# never have been spun. Such silence weighs this much against a result. It is a judgement.
SILENCE = 1 / 3
# Two labs find a Dmax that differs by about this share, so no one report is fitted more closely.
BETWEEN_LABS = 0.32
# One casting differs from the next in the same lab by about this share.
BETWEEN_CASTS = 0.18
# Silence also gives way to a rod nearby, whose Dmax is taken to fall by e over this many percent: twice as
# fast as in the steepest published series.
ROD_REACH = 3
# A person's ruling leaves the opposite this share of its chance, and reaches this many percent.
RULED_OUT, RULING_REACH = 0.02, 3

# --- The screen
# Most alloys are no glass, yet most published ones are. So for each published alloy, this many random ones
# and this many compounds are presumed crystals, if no glass is within this many at%.
PRESUMED_RANDOM, PRESUMED_COMPOUNDS, PRESUMED_BEYOND = 0.06, 0.07, 15
# More weight would make the screen soberer, and worse at ranking published alloys.
PRESUMED_WEIGHT = 0.5
# No leaf of a tree rests on one report. On folds.
LEAF_ROWS = 3
# The network's share of the screen's log odds. On folds, and with families hidden.
NETWORK_SHARE = 0.25
# With no failures to learn from, the odds are even at this distance from a known glass, in percent.
EVEN_ODDS_DISTANCE = 10

# --- The scale of glass forming
# Below a ribbon nothing is published. There a normal score is taken to span this much of ln Dmax.
BELOW_RIBBON = 1.3
# A crystal that nobody foresaw can spoil an alloy, whatever its neighbours do. That is this likely beside a
# known glass, and this likely far from all, which is about this many percent. A ribbon runs this share of the
# added risk. They are judgements: failures are too seldom published to measure them.
UNFORESEEN, UNFORESEEN_REACH, UNFORESEEN_IN_RIBBON = (0.012, 0.13), 15, 0.3
# The model of Dmax also has an error that only nearby compositions share, of this multiple of its own
# standard deviation. From the simulated lab.
LOCAL_ERROR = 1.15
# A screen that is only a rule of thumb is soon overruled: its trust has this standard deviation.
RULE_OF_THUMB_TRUST_SD = 0.7

# --- The liquidus
# The calculated one misses published ones by about this share. It takes over from the GP around this error.
CALCULATED_LIQUIDUS_SD, FAR_LIQUIDUS_SD = 0.15, 0.03
# An alloy within this many percent of a known glass can be melted, whatever is calculated.
MELTED_WITHIN = 1
# Any other must be liquid before an element boils. A glass's calculated liquidus is about this far too high.
LIQUIDUS_OVER_K = 100
# The liquid model makes some eutectics too deep, and has no unmixing. So no alloy is taken to melt below this
# share of its elements' mean melting point, as glass formers do, plus this for each kJ/mol of repulsion.
EUTECTIC_SHARE, UNMIXING_K = 0.72, 35

# --- A first guess at a declared property. These are judgements.
# A person's own expression is taken to be out by this share. A built-in rule has its measured error.
GUESS_SD = 0.35
# That variance is shared between all compositions, nearby ones, and one measurement in these proportions.
GUESS_SHARES = (0.35, 0.6, 0.05)
# A few results that happen to agree with it do not settle its error: it counts as this many times as large.
GUESS_CAUTION = 2.5
# The differences that it foresees hold to within this share, until the results say more.
GUESS_TRUST_SD = 0.4

# --- A lab's difference from the literature
# Where the literature has a local error, it may also be out everywhere, by this share of that variance.
# Glass forming has none, as its trust does that job.
GLOBAL_ERROR = 0.45
# The usual reach of a result, as a straight-line distance between fractions. Published series lose their
# likeness over about 20 at%. One standard deviation of a condition is as far as the second distance.
REACH, CONDITION_STEP = 0.28, 0.05
# Glass forming is more local than that. From the log loss of later tests in the simulated lab. A longer reach
# ranks simulated alloys better, but leaves the intervals too narrow for published ones.
FORMING_REACH = 0.22
# The local term's size and reach, and the lab's scatter, are averaged over these multiples of the usual
# ones, whose logarithms have these standard deviations.
MULTIPLES, MULTIPLES_SD = ((0.5, 1, 2, 4, 12), (0.5, 1, 2), (0.6, 1, 2.5)), (0.5, 0.4, 0.4)
# The temperatures of a whole family of alloys are mispredicted together, over this many times REACH.
FAMILY_REACHES = 3
# A DSC reading's scatter from alloy to alloy, as a multiple of its smooth error within a family. On folds.
DSC_SCATTER = 2
# Departures have heavy tails, so a reading levels off at this many standard deviations.
DSC_FARTHEST_SD = 4
# A value is an outlier at this many standard deviations, unless another within this many percent agrees.
OUTLIER_SD, SUPPORT_DISTANCE = 4, 10
