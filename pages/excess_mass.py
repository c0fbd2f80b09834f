from calibad_core.lessons.excess_mass import LESSON
from pages.ui.lesson import show_lesson

show_lesson("excess_mass", LESSON)
