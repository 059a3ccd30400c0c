"""The page at /, in a browser."""

import io
import math
import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import lssfit
from lssfit.examples import growth

pytestmark = [
    pytest.mark.embedded,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH"),
]
expect.set_options(timeout=120_000)
MARKUP = "<img src=x onerror=alert(1)>`\\"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])


@pytest.fixture
def page(browser):
    """As narrow as a phone. A breach of the policy, an uncaught error or a request to elsewhere fails the test."""
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page, faults = context.new_page(), []
        page.addresses = []
        page.set_default_timeout(120_000)
        page.on("request", lambda request: page.addresses.append(request.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: "status of 4" in message.text or faults.append(message.text))
        yield page
        assert faults == []
        assert {re.search(r"//([^/]+)", own)[1] for own in page.addresses} == {page.url.split("/")[2]}


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def see(page, title):
    """Also checks that the view fits the screen, and that every control has a name for a screen reader."""
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not re.search(
        r"- (button|checkbox|combobox|link|textbox|progressbar)(?! \")", page.locator("body").aria_snapshot()
    )


def saved(page, act):
    with page.expect_download() as download:
        act()
    return download.value.path().read_bytes()


def choose_file(page, label, text):
    page.get_by_label(label).set_input_files(
        {"name": "A. Patient.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )


def test_from_the_example_to_the_report_with_the_defaults(page, service):
    page.goto(service.url)
    see(page, "Fit a distribution to your data")
    click(page, "Use the example")
    see(page, "Choose the model")
    click(page, "Fit")
    see(page, "BCTo on 2,000 rows")
    report = page.frame_locator("iframe")
    expect(report.locator("#verdict")).to_have_css("border-left-style", "solid")  # Its own styles are allowed.
    assert report.locator("svg").count() >= 10
    assert page.locator("iframe").bounding_box()["height"] >= report.locator("body").bounding_box()["height"]

    model = lssfit.Model.from_json(saved(page, lambda: click(page, "Save the model")))
    assert model.stored.spec.formulas == {"mu": "bmi ~ pb(age) + sex", "sigma": "~ pb(age) + sex"}
    page.get_by_text(f"{model.summary.family} came first").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text(f"{model.summary.aic:.1f}")


def test_with_a_key_and_a_file_whose_names_are_markup(page, deployment):
    key = deployment.new_key("north")
    page.goto(deployment.up(key).url)
    for secret in ("lssfit_wrong", key):
        see(page, "This service needs a key")
        page.get_by_label("API key").fill(secret)
        click(page, "Continue")
        expect(page.get_by_role("alert")).to_have_text("" if secret == key else re.compile("not known"))

    data = growth()[:300].rename(columns={"age": MARKUP}).replace({"m": "<b>m</b>"})[["bmi", MARKUP, "sex"]]
    choose_file(page, "Choose a file", data.to_csv(index=False))
    page.get_by_label("Response").select_option(label="bmi")
    for name in (MARKUP, "sex"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label(f"Effect of {MARKUP}").select_option("line")
    page.get_by_label("Family").select_option("EXP")
    see(page, "Choose the model")
    click(page, "Fit")
    see(page, "EXP on 300 rows")
    coefficients = page.frame_locator("iframe").locator("#coefficients")
    expect(coefficients).to_contain_text(MARKUP)
    expect(coefficients).to_contain_text("sex[f]")
    assert b"<svg" in saved(page, lambda: click(page, "Save the report"))

    click(page, "Score a table")
    page.get_by_label("Centiles").fill("2.3, 50")
    page.get_by_text("How to read it").click()
    page.get_by_label("Decimal mark").select_option("comma")
    see(page, "Score a table")
    choose_file(page, "Choose a file", f"{MARKUP}\tsex\n1,250\tf\n2,500\t<i>x</i>\n")
    see(page, "1 row scored")
    expect(page.get_by_text("1 row could not be")).to_contain_text("<i>x</i>")
    scores = pd.read_csv(io.BytesIO(saved(page, lambda: click(page, "Save as CSV"))))
    assert scores[MARKUP][0] == 1.25 and scores["q0.023"][0] == pytest.approx(-scores.mu[0] * math.log(1 - 0.023))

    page.on("dialog", lambda dialog: dialog.accept())
    for title, text in (("Jobs", "succeeded"), ("Models", "<img src=x"), ("Datasets", MARKUP)):
        click(page, title, "link")
        see(page, title)
        expect(page.get_by_role("listitem").last).to_contain_text(text)
        assert page.locator("main img").count() == 0
        for left in reversed(range(page.get_by_role("listitem").count())):
            page.get_by_role("button", name="Erase").last.click()
            expect(page.get_by_role("listitem")).to_have_count(left)
    expect(page.get_by_text("There are none.")).to_be_visible()
    assert deployment.client(key).everything("datasets") == []

    page.reload()
    see(page, "Datasets")
    click(page, "Forget key")
    see(page, "This service needs a key")
    assert not any(key in own for own in page.addresses) and page.context.cookies() == []


def test_what_goes_wrong_is_said(page, service):
    page.goto(service.url)
    choose_file(page, "Choose a file", "a,a\n1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("both named 'a'")
    choose_file(page, "Choose a file", growth().to_csv(index=False))
    page.get_by_text("Formulas").click()
    for formula, message in (("bmi ~ agee", "Did you mean 'age'?"), ("bmi ~ age + I(2 * age)", "exact combination")):
        page.get_by_label("mu", exact=True).fill(formula)
        page.get_by_label("Family").select_option("NO")
        click(page, "Fit")
        expect(page.get_by_role("alert")).to_contain_text(message)
    see(page, "Fit failed")

    page.goto(f"{service.url}/#/datasets/{service.upload()}/example")
    page.get_by_label("What the covariates change").select_option("4")
    page.get_by_label("Family").select_option("all")
    click(page, "Fit")
    expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"0\.\d"))
    click(page, "Cancel")
    see(page, "Family search cancelled")
