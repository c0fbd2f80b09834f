from calibad_core.lessons.proper_losses import LESSON
from pages.ui.lesson import show_lesson

show_lesson("proper_losses", LESSON)
