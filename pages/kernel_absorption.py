from calibad_core.lessons.kernel_absorption import LESSON
from pages.ui.lesson import show_lesson

show_lesson("kernel_absorption", LESSON)
