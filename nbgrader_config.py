"""The course's settings, for mlbank and nbgrader alike. mlbank's manual lists them in docs/settings.md and term.md."""

c = get_config()

# Stock nbgrader commands and Formgrader use mlbank's engine.
c.Autograde.exporter_class = "mlbank.plugins.Grade"
c.GenerateFeedback.exporter_class = "mlbank.plugins.Pages"
c.ExportApp.plugin_class = "mlbank.plugins.Export"
c.NotebookExporter.preprocessors = ["mlbank.plugins.Coach"]
c.HTMLExporter.preprocessors = ["mlbank.plugins.EscapeNames"]
# release/ is generated, and the command would otherwise skip whatever is in it already.
c.GenerateAssignment.force = True

c.MLBank.language = "en"

# c.MLBank.timezone = "Asia/Seoul"
# c.MLBank.due = {"slack": "2027-03-14 23:59"}
# c.MLBank.extensions = {"slack": {"s001": "2027-03-21 23:59"}}
# c.MLBank.late_penalty = 0.1  # of the maximum, for each day begun
# c.MLBank.slip_days = 3
