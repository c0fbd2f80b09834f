"""The app, with one more address that tells what the server still holds of uploaded files."""

import gc

import streamlit as st
from starlette.responses import JSONResponse
from starlette.routing import Route
from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

from app import main
from calibad_core.data.reader import Table
from calibad_core.workspace.slots import Upload
from pages.ui.live import ROUTES


async def held(request):
    kinds, name = (Table, Upload, UploadedFile, UploadedFileRec), request.path_params["name"]
    alive = [each for each in gc.get_objects() if issubclass(type(each), kinds)]
    return JSONResponse([type(each).__name__ for each in alive if each.name.startswith(name)])


app = st.App(main, routes=[*ROUTES, Route("/held/{name}", held)])
