// A notes editor that syncs. Usage: quire [DIRECTORY]
import CGTK
import FoundationEssentials

@main
enum Quire {
    static let id: String = "org.example.Quire"

    static func main() {
        let standard = URL(filePath: String(cString: g_get_user_data_dir())).appending(path: "quire")
        let directory = CommandLine.arguments.dropFirst().first.map { URL(filePath: $0) } ?? standard
        runMainActorOnGLib()
        let application = Object(gtk_application_new(id, G_APPLICATION_NON_UNIQUE))
        application.on("activate") {
            let window = Window(of: application)
            Task {
                guard let vault = await Unlocking(window: window).vault(in: directory) else { return window.destroy() }
                await Workspace(vault: vault, window: window).run()
            }
        }
        exit(g_application_run(application.cast(), 0, nil))
    }
}
