from calibad_core.lessons.calibration import LESSON
from pages.ui.lesson import show_lesson

show_lesson("calibration", LESSON)
