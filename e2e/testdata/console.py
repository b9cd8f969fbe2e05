"""Uses the console in Chromium, by keyboard. Arguments: its URL, and a folder for screenshots."""
import base64
import os
import shutil
import sys

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

url, folder = sys.argv[1:]
options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium")
for flag in ("headless", "disable-gpu", "disable-quic", "disable-dev-shm-usage", "no-first-run", "no-proxy-server", "disable-background-networking",
             "disable-component-update", "disable-sync", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"):
    options.add_argument("--" + flag)
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")
options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
script = browser.execute_script


def text(selector):
    return script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent).join('|')", selector)


def shows(selector, *parts):
    WebDriverWait(browser, 30, 0.05).until(lambda _: all(part in text(selector) for part in parts), f"{selector} lacks {parts}")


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
    for width, height, scheme in ((360, 1500, "dark"), (1280, 860, "light")):
        screen(width, height, scheme)
        script("scrollTo(0, 0)")
        assert script("return document.documentElement.scrollWidth") <= width, f"{name} is wider than {width}"
        grounds.add(script("return getComputedStyle(document.body).backgroundColor"))
        with open(os.path.join(folder, f"{name}-{scheme}.png"), "wb") as file:
            file.write(base64.b64decode(browser.get_screenshot_as_base64()))
    assert len(grounds) == 2, grounds


def run(service, *values):
    script("location.hash = arguments[0]", "services/" + service)
    shows("#service h2", service)
    browser.find_element(By.CSS_SELECTOR, "#service h2").click()
    tab_to("#trial :is(input, button)")
    for i, value in enumerate(values):
        press(*[Keys.TAB] * min(i, 1), value)
    press(Keys.ENTER)
    shows("#result .reply", "Reply")


try:
    screen(1280, 860, "light")
    browser.get(url)
    shows("#catalog", "inventory", "geo.GetAllStates")
    tab_to("#filter")
    press("invent", Keys.TAB, Keys.ENTER)
    shows(".graph", "QueryHK", "query at company.example/hk", "CheckStock")
    tab_to("#trial input")
    press("DVD", Keys.ENTER)
    shows("#result .reply", "200", "<Quantity>400</Quantity>")
    script("const f = document.getElementById('filter'); f.value = ''; f.dispatchEvent(new Event('input'))")
    tab_to(".span")
    press(Keys.DOWN, Keys.END)
    shows(".span:last-child[aria-pressed=true]", " ms")
    tab_to(".graph [role=button]")
    press(Keys.ENTER)
    shows(".detail", "task QueryHK", "inventory.wsipl:7", "Starts from", "Gives", "POST http://company.example/hk", "WHERE Product = 'DVD'", "200 OK")
    look("service")

    run("orders.search", "Café Müller")
    script("document.querySelectorAll('.span')[1].click()")
    shows(".detail", "pwd=[redacted]", "Cookie: [redacted]", "€1,250.00")
    assert "letmein" not in text("body")

    run("markup")
    script("document.querySelectorAll('.span')[2].click()")
    shows(".detail", "<img src=x onerror")
    shows(".advice", "selects nothing in no namespace")
    run("inventory", "<img src=x onerror=alert(1)>")
    shows("#result", "502", "(failed)", "no such product")
    look("fault")

    script("location.hash = 'services/billing.getBalance'")
    shows("#role", "passes it through")
    browser.find_element(By.CSS_SELECTOR, "#catalog [data-name='billing.getInvoice']").click()
    shows("#catalog [aria-current]", "implemented")
    shows("#role", "Implemented by invoice")
    look("contract")
    browser.find_element(By.CSS_SELECTOR, "#role a").click()
    shows("#role", "Implements billing.getInvoice")

    tab_to("header a[href='#sql']")
    press(Keys.ENTER)
    shows("#views", "shop.prices", "vendor")
    tab_to("#statement")
    press("select name, price, 9007199254740993 as big, '<img src=x>' as markup, null as gap from shop.prices")
    ActionChains(browser).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(Keys.CONTROL).perform()
    shows("#rows td", "DVD|18.5|9007199254740993|<img src=x>|NULL")
    script("document.querySelector('#views details:last-child').open = true")
    look("sql")
    press(" nonsense (", Keys.TAB, Keys.ENTER)
    shows("#rows .fault", "line 1")

    run("CSS.MissNext")
    run("rent", "c2", "l2")
    run("rent", "<img src=x>", "l2")
    script("location.hash = 'verdicts'")
    shows("#found li.violated", "A3", "car = v2", "Witnesses")
    shows("#found li.unjustified", "customer = <img src=x>")
    assert len(text("#found li.violated dd:nth-of-type(2) code").split("|")) == 2
    look("verdicts")

    assert script("return document.images.length") == 0
    own = script("return location.origin + location.pathname")
    loaded = script("return performance.getEntriesByType('resource').map(r => r.name.replace(/[^/]*@/, ''))")
    assert all(name.startswith(own + "?") for name in loaded), loaded
    complaints = [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    assert not complaints, complaints

    # localhost is another site than 127.0.0.1.
    browser.get(own.replace("127.0.0.1", "localhost").replace("/console", "/elsewhere"))
    attempt = """fetch(arguments[0] + '?try', {method: 'POST', mode: 'no-cors', credentials: 'include', body: '{"service": "giveBack"}'})
                 .then(() => 'answered', () => 'refused').then(arguments[1])"""
    assert browser.execute_async_script(attempt, own.replace("/console", "/open")) == "refused"
    assert any("/open?try" in entry["message"] and ("403" in entry["message"] or "BLOCKED" in entry["message"]) for entry in browser.get_log("browser"))
except Exception:
    print(text("#result")[-1500:], browser.get_log("browser"))
    raise
finally:
    browser.quit()
