from calibad_core.lessons.capping import LESSON
from pages.ui.lesson import show_lesson

show_lesson("capping", LESSON)
