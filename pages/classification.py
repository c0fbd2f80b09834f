from calibad_core.lessons.classification import LESSON
from pages.ui.lesson import show_lesson

show_lesson("classification", LESSON)
