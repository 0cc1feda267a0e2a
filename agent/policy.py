"""Every choice in how a batch is picked, with its reason. docs/benchmarks.md has ablations of some."""

# --- The search for the widest rod. These were chosen in the simulated lab.
# What a test teaches about a promising alloy counts this many times what it wins.
LEARNING = 2
# An alloy's utility is Dmax to this power. Nearer 0, a risk of crystals would outweigh a chance of a record.
DMAX_POWER = 0.3
# A test teaches only what the outcomes of this many before it would not foretell.
OUTCOMES = 5
# An alloy has promise only as far as it may beat this many of the best that were cast.
INCUMBENTS = 3
# A good alloy is worth knowing even if it beats none of those: as much as this gain in ln Dmax.
OWN_PROMISE = 0.03

# --- Any other search, and any choice from a pool
# A candidate is given the benefit of this many standard deviations: by default, and by each `acquisition`.
EXPLORATION = {None: 0.25, "greedy": 0, "log_ei": 1, "thompson": 1.5, "ucb": 2, "uncertain": 10}
# Where none adds much to the picks before it, a candidate's own score decides: it counts for this share.
OWN_SHARE = 0.04

# --- What a lab would expect. These are judgements, which the simulated lab cannot weigh.
# An outcome is all but sure if any other has less than this chance.
ALL_BUT_SURE = 0.05
# The moulds are outgrown once some candidate is this likely to pass the hardest test.
OUTGROWN = 0.8
# What a rod teaches counts half if it takes this many grams, plus twice those of the widest rod so far. So
# large ingots are not staked on the literature's word alone.
HEAVY_G = 70
# To measure a property on, a ribbon or a wedge is worth this share of a rod.
THIN_SPECIMEN = 0.8
# A mould that one melt did not fill is not tried on another this near to it, in percent.
ALIKE = 3
# A campaign that has run past its budget goes on as if this share of it were left.
PAST_BUDGET = 0.3
# Nearer than this to a published composition, in percent, is that composition again.
NEW_DISTANCE = 0.501
# A candidate that is expected to break a limit loses this much utility, and so ranks below all the rest.
BROKEN_LIMIT = 1000

# --- What is said
# A pick is said to go for the record if it has this chance of taking it.
CONTENDER = 0.2
# This many failures with no glass among them, or this many experiments with no new best, is a stall.
BARREN, STALLED = 12, 18
# A campaign is close to its best if this many attempts to beat it would together have less than this chance.
ATTEMPTS, LITTLE_ROOM = 6, 0.15
# An addition to the shelf must be in this many published glasses, and this share of them. It is tried at
# these fractions, in this many of the best candidates and twice as many from all over the space.
ADDED_GLASSES, ADDED_SHARE, ADDED_FRACTIONS, ADDED_TO = 20, 0.003, (0.05, 0.12, 0.22), 4
# This many of the best of those, by rough models, are checked by the real ones.
ADDED_CHECKED = 12

# --- Effort. More takes longer, and changes little.
# Candidates in a shortlist; and how much farther apart its last are than its first, in percent.
SHORTLIST, SHORTLIST_WIDENING = 160, 10
# How many more of the best than those, by rough models, are then scored by the real ones.
FINALISTS = 100
# Random compositions that set the aims' scales, and sets of conditions that each candidate is tried under.
TYPICAL, CONDITION_SETS = 300, 16
# Draws from the posterior: to search, to set scales, and of a whole shortlist together.
SEARCH_DRAWS, SLOT_DRAWS, JOINT_DRAWS = 64, 256, 1024
# The most that one slot takes into account: trade-offs between aims, and pending samples.
TRADE_OFFS, PENDING = 6, 40
# A new campaign is warned if less than this share of its space is near anything published.
THIN_COVERAGE = 0.5
