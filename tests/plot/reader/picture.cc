#include "tests/plot/reader/picture.h"

#include <expat.h>

#include <memory>
#include <sstream>
#include <stdexcept>

namespace nadir::plot {
namespace {

struct Reading {
  std::vector<Element>& elements;
  int pictures_open = 0;
  bool in_text = false;
};

void Open(void* state, const char* name, const char** attributes) {
  Reading& reading = *static_cast<Reading*>(state);
  Element element = {.name = name, .is_series = reading.pictures_open > 1};
  if (element.name == "tspan") {
    reading.elements.back().text += '^';
    return;
  }
  for (; *attributes != nullptr; attributes += 2) element.attributes[attributes[0]] = attributes[1];
  if (element.name == "svg") ++reading.pictures_open;
  reading.in_text = element.name == "text";
  reading.elements.push_back(std::move(element));
}

void Close(void* state, const char* name) {
  Reading& reading = *static_cast<Reading*>(state);
  if (name == std::string("svg")) --reading.pictures_open;
  reading.in_text = false;
}

void Characters(void* state, const char* text, int length) {
  Reading& reading = *static_cast<Reading*>(state);
  if (reading.in_text) reading.elements.back().text.append(text, length);
}

}  // namespace

std::vector<Point> Element::Points() const {
  std::istringstream list(attributes.at("points"));
  std::vector<Point> points;
  char comma = 0;
  for (Point point; list >> point.x >> comma >> point.y;) points.push_back(point);
  return points;
}

Picture::Picture(const std::string& xml) {
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate("UTF-8"),
                                                                       XML_ParserFree);
  Reading reading = {elements_};
  XML_SetUserData(parser.get(), &reading);
  XML_SetElementHandler(parser.get(), Open, Close);
  XML_SetCharacterDataHandler(parser.get(), Characters);
  if (XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) != XML_STATUS_OK) {
    throw std::runtime_error(XML_ErrorString(XML_GetErrorCode(parser.get())));
  }
}

std::vector<std::string> Picture::Texts() const {
  std::vector<std::string> texts;
  for (const Element& element : elements_) {
    if (element.name == "text") texts.push_back(element.text);
  }
  return texts;
}

const Element& Picture::Text(const std::string& text) const {
  for (const Element& element : elements_) {
    if (element.name == "text" && element.text == text) return element;
  }
  throw std::runtime_error("the picture does not say " + text);
}

std::vector<Element> Picture::Drawn(const std::string& name) const {
  std::vector<Element> found;
  for (auto element = elements_.rbegin(); element != elements_.rend(); ++element) {
    if (element->is_series && element->name == name) found.push_back(*element);
  }
  return found;
}

}  // namespace nadir::plot
