"""Drives Chromium. The first argument of a script that imports this is a folder for screenshots."""
import base64
import contextlib
import os
import shutil
import sys
import tempfile

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

folder = sys.argv[1]
options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium")
for flag in ("headless", "disable-gpu", "disable-quic", "disable-dev-shm-usage", "no-first-run", "no-proxy-server", "disable-background-networking",
             "disable-component-update", "disable-sync", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"):
    options.add_argument("--" + flag)
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")
downloads = tempfile.TemporaryDirectory()
options.add_experimental_option("prefs", {"download.default_directory": downloads.name})
options.accept_insecure_certs = True
options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
script = browser.execute_script


def text(selector):
    return script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent).join('|')", selector)


def until(holds, what):
    WebDriverWait(browser, 30, 0.05).until(lambda _: holds(), what)


def shows(selector, *parts):
    until(lambda: all(part in text(selector) for part in parts), f"{selector} lacks {parts}")


def find(selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def press(*keys):
    ActionChains(browser).send_keys(*keys).perform()


def tab_to(selector):
    for _ in range(150):
        if script("return document.activeElement.matches(arguments[0])", selector):
            return
        press(Keys.TAB)
    raise AssertionError(f"the keyboard cannot reach {selector}")


def screen(width, height, scheme):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})


def look(name):
    """Takes a screenshot wide and light, and one narrow and dark."""
    grounds = set()
    for width, height, scheme in ((375, 1500, "dark"), (1280, 860, "light")):
        screen(width, height, scheme)
        script("scrollTo(0, 0)")
        assert script("return document.documentElement.scrollWidth") <= width, f"{name} is wider than {width}"
        grounds.add(script("return getComputedStyle(document.body).backgroundColor"))
        with open(os.path.join(folder, f"{name}-{scheme}.png"), "wb") as file:
            file.write(base64.b64decode(browser.get_screenshot_as_base64()))
    assert len(grounds) == 2, grounds


def open_service(service):
    script("location.hash = arguments[0]", "services/" + service)
    shows("#service h2", service)


def run(service, *values):
    open_service(service)
    find("#service h2").click()
    tab_to("#trial :is(input, button)")
    script("document.getElementById('trial').reset()")
    for i, value in enumerate(values):
        press(*[Keys.TAB] * min(i, 1), value)
    script("document.getElementById('result').replaceChildren()")
    press(Keys.ENTER)
    shows("#result .reply", "Reply")


@contextlib.contextmanager
def visit(url):
    try:
        screen(1280, 860, "light")
        browser.get(url)
        yield
    except Exception:
        print(text("#notices"), text("main > :not([hidden])")[-2500:], browser.get_log("browser"))
        raise
    finally:
        browser.quit()
        downloads.cleanup()
