"""The settings of an inspection."""

from ...compute.settings import ComputeSettings
from ...core.settings import Number, OptionalFile, file, number
from ...io.playback import PlaybackSettings


class Settings(ComputeSettings, PlaybackSettings):
    clock_max_ppm: Number = number(
        25, "The largest clock error at which to look for satellites.", "ppm", 0, 55
    )
    plot: OptionalFile = file(
        None, "Save the spectrum, the histogram and the power against time.", metavar="PNG"
    )
