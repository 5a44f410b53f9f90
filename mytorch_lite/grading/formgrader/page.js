// Runs in every page of Formgrader. `facts` comes from page.py, and each `grade` from api.py.

function showGrade(place, grade, noteStyle) {
  place.text(grade.text);
  for (const label of grade.labels) {
    const colour = label === "held" ? "label-warning" : "label-default";
    place.append(" ", $("<span class='label'>").addClass(colour).text(label));
  }
  for (const note of grade.notes) {
    place.append($("<div class='grade-note'>").css(noteStyle).text(note));
  }
}

// Each row of each table is a Backbone view. After it has drawn itself, we redraw its score.
const setElement = Backbone.View.prototype.setElement;
Backbone.View.prototype.setElement = function (...args) {
  const render = Object.getPrototypeOf(this).render;
  this.render = () => {
    render.call(this);
    const grade = this.model?.get("grade");
    if (!grade) return;
    const small = { color: "#666", fontSize: "85%", maxWidth: "24em", margin: "auto" };
    showGrade(this.$("td.score, td.avg-score"), grade, small);
    if (grade.score === null) {
      this.$("td[class*=code-score], td[class*=written-score], td[class*=task-score]").empty();
    }
  };
  return setElement.apply(this, args);
};

// Formgrader ignores a request that fails, and would say "Saving..." for ever.
$(document).ajaxError((event, response) => {
  if (response.status !== 400) return;
  $(".refusal").remove();
  const message = $("<div class='refusal alert alert-danger' role='alert'>");
  const dialog = $("#edit-assignment-modal .modal-body");
  (dialog.length ? dialog : $("body")).prepend(message.text(JSON.parse(response.responseText).message));
  $("button.save").text("Save");
});

// Formgrader suggests today's offset, which is wrong for a date after the clocks have changed.
if (facts.zone) window.default_timezone = facts.zone;

if (facts.student !== undefined) {
  const banner = $("<div class='grade-banner well well-sm'>");
  const names = [assignment_id, facts.student].map(encodeURIComponent).join("/");
  const refresh = () =>
    $.getJSON(`${base_url}/api/submission/${names}`, ({ grade }) => showGrade(banner, grade, {}));
  $(() => {
    $(".panel-body").first().prepend(banner);
    refresh();
  });
  $(document).ajaxSuccess((event, response, request) => {
    if (request.type !== "GET") refresh();
  });

  // Without MathJax, which comes from a CDN, the page would stop before it sets up its keys.
  const init = formgrader.init;
  formgrader.init = () => {
    if (!window.MathJax?.Hub) {
      window.MathJax = { Hub: { Startup: { signal: { Interest: (listen) => listen("End") } } } };
    }
    init.call(formgrader);
  };
}
