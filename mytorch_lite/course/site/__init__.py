"""`mytorch-lite site` builds the course as static files that run in a browser, on JupyterLite.

build        JupyterLite with the lessons, and the order of the steps
downloads    fetches with pip and npm; the two .txt files pin what pip fetches
runtime      the browser's Python, with the libraries and this package in it
recordings   torch's results, which stand in for torch
front_page   the page that the site opens on
kernel       the only part that runs in the browser: it prepares each new kernel
"""
