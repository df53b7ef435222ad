# The calls that knife and chef-client make, signed by Chef's own library.
require "digest"
require "fileutils"
require "json"
require "openssl" # The next one cannot load without it.
require "mixlib/authentication/signedheaderauth"
require "net/http"
require "securerandom"

Answer = Struct.new(:status, :text) do
  def json = (200..299).cover?(status) ? JSON.parse(text) : raise("#{status} #{text}")
end

def check(expected, actual)
  raise "expected #{expected.inspect}, got #{actual.inspect}" unless expected === actual
end

def refused(status, pattern, answer)
  check status, answer.status
  check pattern, JSON.parse(answer.text).fetch("error").first
end

def pinion(arguments) = `pinion #{arguments}`.strip.tap { raise "pinion #{arguments} failed" unless $?.success? }
def pins(environment) = JSON.parse(pinion("env show #{environment} --json"))["pins"].transform_values { |pin| pin["digest"] }

def key_of(name)
  File.write("#{name}.key", OpenSSL::PKey::RSA.new(2048).to_pem) unless File.exist?("#{name}.key")
  OpenSSL::PKey::RSA.new(File.read("#{name}.key"))
end

def register(name, options = "")
  File.write("#{name}.pub", key_of(name).public_key.to_pem)
  pinion "chef key add #{name} --public-key #{name}.pub #{options}"
end

# One process of a client. Its calls go to each of the servers in turn.
class Run
  def initialize(name, version: "1.1", key: key_of(name))
    @name, @version, @key, @id = name, version, key, SecureRandom.uuid
    @servers = [ENV.fetch("PINION_URL"), *ENV["REPLICA_URL"]].cycle
  end

  def call(method, path, body = nil, time: Time.now, sent: nil)
    path = "/organizations/default/#{path}" unless path.start_with?("http")
    uri = URI(@servers.next) + URI(path).then { |it| [it.path, *it.query].join("?") }
    body = JSON.generate(body) unless body.nil? || body.is_a?(String)
    headers = { "X-Ops-Server-API-Version" => "2", "X-Remote-Request-Id" => @id, "Content-Type" => "application/json" }
    signing = Mixlib::Authentication::SignedHeaderAuth.signing_object(
      http_method: method, path: uri.path, body: body.to_s, timestamp: time.utc.iso8601, user_id: @name,
      proto_version: @version, headers: headers
    )
    answer = Net::HTTP.start(uri.host, uri.port, nil) do |http|
      http.send_request(method, uri.request_uri, sent || body, headers.merge(signing.sign(@key)))
    end
    check(/max_version/, answer["X-Ops-Server-API-Version"])
    Answer.new(answer.code.to_i, answer.body)
  end

  def get(path) = call("GET", path).json

  # Steps 3 to 5 of an upload, with the metadata.json that knife adds.
  def send_cookbook(name, version, dependencies = {})
    metadata = { "name" => name, "version" => version, "dependencies" => dependencies, "license" => "none" }
    paths = Dir.glob("**/*", base: "cookbooks/#{name}").select { |path| File.file?("cookbooks/#{name}/#{path}") }
    files = paths.to_h { |path| [path, File.binread("cookbooks/#{name}/#{path}")] }
    files["metadata.json"] = JSON.pretty_generate(metadata.merge("recipes" => {}))
    metadata["recipes"] = { name => "" }
    contents = files.values.to_h { |content| [Digest::MD5.hexdigest(content), content] }
    sandbox = call("POST", "sandboxes", { checksums: contents.transform_values { nil } }).json
    sandbox["checksums"].each { |md5, it| call("PUT", it["url"], contents[md5]).json if it["needs_upload"] }
    call("PUT", sandbox["uri"], { is_completed: true }).json
    all_files = files.map { |path, content| { path: path, checksum: Digest::MD5.hexdigest(content) } }
    call("PUT", "cookbooks/#{name}/#{version}", { cookbook_name: name, metadata: metadata, all_files: all_files })
  end

  # All of `knife cookbook upload -E` but its last step, which it answers for the caller to take.
  def prepare(environment, *cookbooks)
    document = get("environments/#{environment}")
    get("cookbooks?num_versions=all")
    cookbooks.each do |name, version, dependencies|
      send_cookbook(name, version, dependencies || {}).json
      document["cookbook_versions"][name] = "= #{version}"
    end
    -> { call("PUT", "environments/#{environment}", document) }
  end
end

WEB = ["web", "1.0.0", { "tls" => "~> 2.0" }].freeze
TLS = ["tls", "2.1.0"].freeze
