from calibad_core.lessons.quantile_control import LESSON
from pages.ui.lesson import show_lesson

show_lesson("quantile_control", LESSON)
