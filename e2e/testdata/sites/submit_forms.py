"""Fills in and submits forms in Chromium. Argument: a JSON list of {URL, Script, Files}."""
import json
import os
import shutil
import sys

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium")
for flag in ("headless", "disable-gpu", "disable-quic", "disable-dev-shm-usage", "no-first-run", "no-proxy-server", "disable-background-networking",
             "disable-component-update", "disable-sync", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
    options.add_argument("--" + flag)
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")

with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
    for form in json.loads(sys.argv[1]):
        browser.get(form["URL"])
        for name, path in (form["Files"] or {}).items():
            browser.find_element(By.NAME, name).send_keys(path)
        browser.execute_script("const $ = s => document.querySelector(s), f = document.forms[0]; f.noValidate = true;" + form["Script"])
        WebDriverWait(browser, 30, 0.05).until(lambda b: b.title == "received", form["URL"])
